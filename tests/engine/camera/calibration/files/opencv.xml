<?xml version="1.0"?>
<opencv_storage>
<imageSize>
  640 480</imageSize>
<baseline_unit>cm</baseline_unit>
<cameraMatrixL type_id="opencv-matrix">
  <rows>3</rows>
  <cols>3</cols>
  <dt>d</dt>
  <data>
    500 0 320 0 501 240 0 0 1</data></cameraMatrixL>
<distCoeffsL type_id="opencv-matrix">
  <rows>1</rows>
  <cols>5</cols>
  <dt>d</dt>
  <data>
    -0.2 0.05 0.001 0.002 0</data></distCoeffsL>
<cameraMatrixR type_id="opencv-matrix">
  <rows>3</rows>
  <cols>3</cols>
  <dt>d</dt>
  <data>
    510 0 330 0 511 250 0 0 1</data></cameraMatrixR>
<distCoeffsR type_id="opencv-matrix">
  <rows>1</rows>
  <cols>5</cols>
  <dt>d</dt>
  <data>
    -0.3 0.06 0.003 0.004 0</data></distCoeffsR>
<R type_id="opencv-matrix">
  <rows>3</rows>
  <cols>1</cols>
  <dt>d</dt>
  <data>
    0 0.2837941092 0</data></R>
<T type_id="opencv-matrix">
  <rows>3</rows>
  <cols>1</cols>
  <dt>d</dt>
  <data>
    -10 0.2 0.3</data></T>
</opencv_storage>
