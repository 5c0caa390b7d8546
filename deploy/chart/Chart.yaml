apiVersion: v2
name: hack
description: Ranks images from typical to odd
version: 0.2.0
appVersion: 0.2.0
# The executor's Jobs have a backoff limit for each index.
kubeVersion: ">=1.29.0-0"
