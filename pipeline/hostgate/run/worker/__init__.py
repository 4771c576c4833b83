"""What runs inside a worker: the pytest plugin, and the lab, rig and checks that cases use."""
