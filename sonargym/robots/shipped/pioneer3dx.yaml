# The Pioneer 3-DX with both sonar arrays. docs/robots.md says which values are assumed.
name: pioneer3dx
radius: 0.26
max_speed: 0.6
safe_speed: 0.3
max_acceleration: 0.6
max_turn_rate_deg: 60
control_rate: 3
wall_distance: 0.5
sonar:
  min_range: 0.1
  max_range: 5.0
  cone_deg: 25
  noise: 0.01
  resolution: 0.001
  sensors:
    - {x: 0.069, y: 0.136, angle_deg: 90}
    - {x: 0.114, y: 0.119, angle_deg: 50}
    - {x: 0.148, y: 0.078, angle_deg: 30}
    - {x: 0.166, y: 0.027, angle_deg: 10}
    - {x: 0.166, y: -0.027, angle_deg: -10}
    - {x: 0.148, y: -0.078, angle_deg: -30}
    - {x: 0.114, y: -0.119, angle_deg: -50}
    - {x: 0.069, y: -0.136, angle_deg: -90}
    - {x: -0.157, y: -0.136, angle_deg: -90}
    - {x: -0.203, y: -0.119, angle_deg: -130}
    - {x: -0.237, y: -0.078, angle_deg: -150}
    - {x: -0.255, y: -0.027, angle_deg: -170}
    - {x: -0.255, y: 0.027, angle_deg: 170}
    - {x: -0.237, y: 0.078, angle_deg: 150}
    - {x: -0.203, y: 0.119, angle_deg: 130}
    - {x: -0.157, y: 0.136, angle_deg: 90}
ros2:  # whichever of these the driver publishes
  cmd_vel: cmd_vel
  odom: [odom, pose]
  cloud: [sonar, sonar_pointcloud2]
  ranges: sonar_{}
