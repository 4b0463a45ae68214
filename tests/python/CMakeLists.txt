opsieve_pytest(test_compiled_example.py test_python_device.py test_python_worker.py
  test_vendor_forms.py)
