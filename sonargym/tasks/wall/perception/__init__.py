"""From sonar and odometry to the four inputs of the wall-following rules."""
