cam0:
  camera_model: pinhole
  distortion_coeffs: [-0.2, 0.05, 0.001, 0.002]
  distortion_model: radtan
  intrinsics: [500, 501, 320, 240]
  resolution: [640, 480]
cam1:
  T_cn_cnm1:
  - [0.96, 0, 0.28, -0.1]
  - [0, 1, 0, 0.002]
  - [-0.28, 0, 0.96, 0.003]
  - [0, 0, 0, 1]
  camera_model: pinhole
  distortion_coeffs: [-0.3, 0.06, 0.003, 0.004]
  distortion_model: radtan
  intrinsics: [510, 511, 330, 250]
  resolution: [640, 480]
