stereobp_add_python_tests()
