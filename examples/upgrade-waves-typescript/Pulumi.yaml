name: upgrade-waves
runtime: nodejs
description: One version setting upgrades k3s, OKS, an Azure fleet and GKE, each after the last.
