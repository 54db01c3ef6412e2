"""Published figures of wall following. Each row has a value for each of PUBLISHED_METRICS.

From Mucientes et al., "Learning Weighted Linguistic Rules to Control an Autonomous Robot".
"""

PUBLISHED_METRICS = ("distance_cm", "speed_cm_s", "speed_change_cm_s", "time_s")

# WCOR with 41 rules, in the paper's own worlds and simulator.
TABLE_II = {
    "A": (51, 52, 7.94, 101),
    "B": (52, 54, 8.14, 62),
    "C": (45, 43, 5.90, 90),
    "D": (52, 53, 8.88, 111),
    "E": (47, 49, 9.82, 111),
    "F": (51, 54, 7.03, 96),
}

# WCOR in world E, by β.
TABLE_III = {
    0.0: (53, 49, 4.76, 114),
    0.1: (49, 49, 8.92, 113),
    0.2: (47, 49, 9.82, 111),
    0.3: (47, 48, 12.24, 115),
    0.4: (51, 38, 20.90, 141),
    0.5: (40, 29, 19.41, 177),
}
TABLE_III_RULES = {0.0: 73, 0.1: 53, 0.2: 41, 0.3: 38, 0.4: 28, 0.5: 25}

# WCOR with the 24,624 examples of Table IV.
TABLE_V = {
    "A": (55, 53, 6.00, 103),
    "B": (53, 52, 8.28, 64),
    "C": (48, 47, 7.50, 84),
    "D": (52, 53, 4.94, 112),
    "E": (49, 50, 8.17, 111),
    "F": (52, 51, 7.19, 101),
}

# WCOR with the labels of Table VI.
TABLE_VII = {
    "A": (56, 54, 3.15, 100),
    "B": (55, 54, 4.45, 62),
    "C": (55, 55, 2.48, 71),
    "D": (56, 56, 2.89, 106),
    "E": (51, 50, 6.09, 113),
    "F": (55, 55, 4.49, 95),
}

# COR.
TABLE_VIII = {
    "A": (53, 51, 10.39, 107),
    "B": (53, 51, 10.17, 66),
    "C": (50, 49, 9.40, 81),
    "D": (53, 51, 10.29, 104),
    "E": (49, 46, 11.22, 123),
    "F": (53, 52, 10.08, 116),
}

# Wang and Mendel's method.
TABLE_IX = {
    "A": (55, 53, 2.42, 101),
    "B": (55, 55, 2.59, 61),
    "C": (52, 51, 2.02, 76),
    "D": (54, 55, 2.02, 107),
    "E": (48, 47, 5.02, 119),
    "F": (54, 53, 2.74, 101),
}

# ALM.
TABLE_X = {
    "A": (51, 54, 1.24, 99),
    "B": (55, 59, 1.25, 56),
    "C": (43, 53, 1.86, 73),
    "D": (46, 55, 1.10, 106),
    "E": (37, 48, 3.73, 115),
    "F": (41, 51, 1.94, 102),
}

# The real robot in an office, by method.
TABLE_XI = {"wcor": (62.9, 32.5, 1.43, 154), "cor": (60.1, 29.5, 2.16, 172)}
TABLE_XI_TOP_SPEED = 0.38  # m/s

RULES = {"II": 41, "V": 37, "VII": 182, "VIII": 52, "IX": 80, "X": 73}  # by table
