repo:
  namespace: wefft
  api: v2.0
