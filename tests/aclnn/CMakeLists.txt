opsieve_pytest(test_aclnn_device.py test_detection.py test_sim_abi.py test_sim_device.py)
