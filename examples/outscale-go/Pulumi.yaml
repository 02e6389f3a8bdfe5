name: outscale-go
runtime: go
description: An OKS cluster with a node pool in each of two zones.
