name: upgrade-waves
runtime: nodejs
description: One version setting upgrades k3s, OKS, Qovery, an Azure fleet and GKE, in gated waves.
