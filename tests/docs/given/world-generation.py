SMALLER = {"512,512,160": "64,64,40", "--preset caves": "--preset caves --size 64,64,48",
           "--preset tunnels": "--preset tunnels --size 64,64,48",
           "--preset clouds": "--preset clouds --size 64,64,48"}
