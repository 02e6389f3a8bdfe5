name: azure-java
runtime: java
description: A fleet that follows Kubernetes' stable channel, canary first.
