"""A robot on real rclpy, run by a Python of its own.

It prints each command, and ends when its input does. It faces north at (100, -50) on a clock that
is an hour behind, and nothing in it comes from sonargym.
"""

import json
import math
import struct
import sys
import threading
import time

import rclpy
from geometry_msgs.msg import Point32, Twist, TwistStamped
from nav_msgs.msg import Odometry
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import LaserScan, PointCloud, PointCloud2, PointField, Range
from std_msgs.msg import Bool

RADIUS = 0.2
DELAY = 0.2  # s that the range on the left takes to be published


def stamped(message, age=0.0):
    seconds = time.time() - 3600 - age
    message.header.stamp.sec, message.header.stamp.nanosec = int(seconds), int(seconds % 1 * 1e9)
    return message


def obey(message):
    twist = getattr(message, "twist", message)
    state["speed"] = twist.linear.x
    age = (
        time.time() - 3600 - message.header.stamp.sec - 1e-9 * message.header.stamp.nanosec
        if is_stamped
        else 0
    )
    print(json.dumps([twist.linear.x, twist.angular.z, age]), flush=True)


def publish():
    now = time.monotonic()
    state["y"] += state["speed"] * (now - state["time"])
    state["time"] = now
    odometry = stamped(Odometry(child_frame_id="base_link"))
    odometry.pose.pose.position.x, odometry.pose.pose.position.y = 100.0, state["y"]
    odometry.pose.pose.orientation.z = odometry.pose.pose.orientation.w = math.sqrt(0.5)
    odometry.twist.twist.linear.y = state["speed"]  # in the world's frame, as some robots give it
    odom.publish(odometry)
    bumper.publish(Bool(data=False))
    behind = 2.5 + state["y"] + 50
    ranges = [math.inf, 1.25, behind, -math.inf]  # ahead, left, behind, right
    for number, sonar in enumerate(sonars):
        sonar.publish(
            stamped(
                Range(min_range=0.1, max_range=5.0, range=ranges[number]), DELAY * (number == 1)
            )
        )
    beams = [math.inf] * 360
    beams[270], beams[0], beams[90] = 1.25 + RADIUS, behind + RADIUS, -math.inf
    sweep = {
        "angle_min": -math.pi,
        "angle_max": math.radians(179),
        "angle_increment": math.radians(1),
    }
    scan.publish(stamped(LaserScan(**sweep, range_min=0.1, range_max=12.0, ranges=beams)))
    points = [
        (6.47 + RADIUS, 0.0),
        (0.0, 1.25 + RADIUS),
        (-behind - RADIUS, 0.0),
        (0.0, -0.1 - RADIUS),
    ]
    cloud.publish(stamped(PointCloud(points=[Point32(x=x, y=y) for x, y in points])))
    fields = [
        PointField(name=name, offset=4 * index, datatype=7, count=1)
        for index, name in enumerate("xyz")
    ]
    data = b"".join(struct.pack("<3f", x, y, 0) for x, y in points)
    cloud2.publish(
        stamped(
            PointCloud2(height=1, width=4, fields=fields, point_step=12, row_step=48, data=data)
        )
    )


is_stamped = sys.argv[1] == "stamped"
state = {"y": -50.0, "speed": 0.0, "time": time.monotonic()}
rclpy.init()
assert rclpy.get_rmw_implementation_identifier() == "rmw_fastrtps_cpp"
node = rclpy.create_node("robot", namespace="rover")
odom, bumper = (
    node.create_publisher(Odometry, "odom", 10),
    node.create_publisher(Bool, "bumper", 10),
)
sonars = [
    node.create_publisher(Range, f"sonar_{number}", qos_profile_sensor_data) for number in range(4)
]
scan = node.create_publisher(LaserScan, "scan", qos_profile_sensor_data)
cloud = node.create_publisher(PointCloud, "sonar", 50)
cloud2 = node.create_publisher(PointCloud2, "sonar_pointcloud2", 50)
node.create_subscription(TwistStamped if is_stamped else Twist, "cmd_vel", obey, 10)
node.create_timer(0.05, publish)
print("ready", flush=True)
ending = threading.Thread(target=sys.stdin.read)
ending.start()
while ending.is_alive():
    rclpy.spin_once(node, timeout_sec=0.05)
for _ in range(20):
    rclpy.spin_once(node, timeout_sec=0.005)
rclpy.shutdown()
