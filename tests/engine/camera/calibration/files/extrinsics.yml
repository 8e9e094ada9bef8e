%YAML:1.0
---
R: !!opencv-matrix
   rows: 3
   cols: 3
   dt: d
   data: [ 0.96, 0, 0.28, 0, 1, 0, -0.28, 0, 0.96 ]
T: !!opencv-matrix
   rows: 3
   cols: 1
   dt: d
   data: [ -100, 2, 3 ]
R1: !!opencv-matrix
   rows: 3
   cols: 3
   dt: d
   data: [ 0.96, 0, 0.28, 0, 1, 0, -0.28, 0, 0.96 ]
R2: !!opencv-matrix
   rows: 3
   cols: 3
   dt: d
   data: [ 1, 0, 0, 0, 1, 0, 0, 0, 1 ]
P1: !!opencv-matrix
   rows: 3
   cols: 4
   dt: d
   data: [ 450, 0, 310, 0, 0, 450, 245, 0, 0, 0, 1, 0 ]
P2: !!opencv-matrix
   rows: 3
   cols: 4
   dt: d
   data: [ 450, 0, 315, -45000, 0, 450, 245, 0, 0, 0, 1, 0 ]
