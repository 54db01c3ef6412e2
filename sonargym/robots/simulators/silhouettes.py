"""What the users' models in a PyBullet scene cover, seen from above."""

from collections.abc import Sequence

import numpy as np

from sonargym.compiled import Floats
from sonargym.robots.simulators.client import Client
from sonargym.robots.simulators.props import Prop

CELL = 0.02  # m between the rays that find a link's shape
MIN_CELLS = 48  # along each side of a link's bounding box
MAX_CELLS = 500


class Silhouettes:
    """The outlines of some models, which are worked out again only when one has moved."""

    def __init__(self) -> None:
        self._poses: list[object] = []
        self._known: list[tuple[Floats, str]] = []

    def of(self, client: Client, props: Sequence[Prop]) -> list[tuple[Floats, str]]:
        """For each link: rectangles of left, bottom, right and top (m), and the material.

        Args:
            client: Whose scene holds the models.
            props: The models.
        """
        links = [(prop, link) for prop in props for link in _links(client, prop.body)]
        poses = [_link_pose(client, prop.body, link) for prop, link in links]
        if poses != self._poses:
            self._poses = poses
            self._known = []
            for prop, link in links:
                self._known.append((_rectangles(client, prop.body, link), prop.material))
        return self._known


def _links(client: Client, body: int) -> range:
    return range(-1, client.getNumJoints(body))  # the base is link -1


def _link_pose(client: Client, body: int, link: int) -> object:
    if link < 0:
        return client.getBasePositionAndOrientation(body)
    return client.getLinkState(body, link)[:2]


def _rectangles(client: Client, body: int, link: int) -> Floats:
    """The runs of grid cells in which a ray from above hits the link."""
    if not client.getCollisionShapeData(body, link):
        return np.empty((0, 4))
    low, high = np.array(client.getAABB(body, link))
    columns, rows = np.clip((high - low)[:2] / CELL, MIN_CELLS, MAX_CELLS).astype(int)
    xs = np.linspace(low[0], high[0], columns + 1)
    ys = np.linspace(low[1], high[1], rows + 1)
    middles = ((xs[:-1] + xs[1:]) / 2).tolist()
    covered = np.zeros((rows, columns + 2), int)
    for row, y in enumerate((ys[:-1] + ys[1:]) / 2):
        starts = [(x, y, high[2] + 0.01) for x in middles]
        hits = client.rayTestBatch(starts, [(x, y, low[2]) for x in middles])
        covered[row, 1:-1] = [hit[:2] == (body, link) for hit in hits]
    row_of, first = np.nonzero(np.diff(covered) > 0)
    last = np.nonzero(np.diff(covered) < 0)[1]
    return np.column_stack([xs[first], ys[row_of], xs[last], ys[row_of + 1]])
