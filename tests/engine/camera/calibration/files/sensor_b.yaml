sensor_type: camera
T_BS:
  cols: 4
  rows: 4
  data: [0, -1, 0, 1.002, 0.96, 0, -0.28, 2.09684,
         0.28, 0, 0.96, 3.02512, 0, 0, 0, 1]
resolution: [640, 480]
camera_model: pinhole
intrinsics: [510, 511, 330, 250]
distortion_model: radial-tangential
distortion_coefficients: [-0.3, 0.06, 0.003, 0.004]
