format: 1
name: yard
boundary: {material: plaster, points: [[0, 0], [7, 0], [7, 5], [0, 5]]}
obstacles:
  - {material: wood, center: [3.5, 2.5], radius: 0.4}
start: {x: 1, y: 2.4, heading_deg: 10}
goals: [[6, 2.5]]
movers:
  - {material: brick, radius: 0.2, path: [[2, 4.3], [5, 4.3]], speed: 0.4, repeat: back-and-forth}
  - {material: glass, radius: 0.1, path: [[5, 0.5], [2, 0.7]], speed: 0.2}
