opsieve_add_subfolders()
