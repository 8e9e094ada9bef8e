%YAML:1.0
---
M1: !!opencv-matrix
   rows: 3
   cols: 3
   dt: d
   data: [ 500, 0, 320, 0, 501, 240, 0, 0, 1 ]
D1: !!opencv-matrix
   rows: 1
   cols: 5
   dt: d
   data: [ -0.2, 0.05, 0.001, 0.002, 0 ]
M2: !!opencv-matrix
   rows: 3
   cols: 3
   dt: d
   data: [ 510, 0, 330, 0, 511, 250, 0, 0, 1 ]
D2: !!opencv-matrix
   rows: 1
   cols: 5
   dt: d
   data: [ -0.3, 0.06, 0.003, 0.004, 0 ]
