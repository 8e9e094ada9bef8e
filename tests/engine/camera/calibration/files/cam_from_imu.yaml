cam0:
  T_cam_imu:
  - [0, 1, 0, -2]
  - [-1, 0, 0, 1]
  - [0, 0, 1, -3]
  - [0, 0, 0, 1]
  camera_model: pinhole
  distortion_coeffs: [-0.2, 0.05, 0.001, 0.002]
  distortion_model: radtan
  intrinsics: [500, 501, 320, 240]
  resolution: [640, 480]
cam1:
  T_cam_imu:
  - [0, 0.96, 0.28, -2.86]
  - [-1, 0, 0, 1.002]
  - [0, -0.28, 0.96, -2.317]
  - [0, 0, 0, 1]
  camera_model: pinhole
  distortion_coeffs: [-0.3, 0.06, 0.003, 0.004]
  distortion_model: radtan
  intrinsics: [510, 511, 330, 250]
  resolution: [640, 480]
