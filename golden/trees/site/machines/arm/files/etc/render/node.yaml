cluster: site
name: arm
