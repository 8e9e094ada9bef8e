sensor_type: camera
T_BS:
  cols: 4
  rows: 4
  data: [0, -1, 0, 1, 1, 0, 0, 2,
         0, 0, 1, 3, 0, 0, 0, 1]
resolution: [640, 480]
camera_model: pinhole
intrinsics: [500, 501, 320, 240]
distortion_model: radial-tangential
distortion_coefficients: [-0.2, 0.05, 0.001, 0.002]
