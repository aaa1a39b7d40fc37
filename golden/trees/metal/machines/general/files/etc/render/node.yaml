cluster: rack
name: general
