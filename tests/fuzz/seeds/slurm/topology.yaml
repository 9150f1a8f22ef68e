- topology: t
  tree:
    switches:
    - {switch: top, children: "l[1-2]"}
    - {switch: l1, nodes: "n[1-2]"}
    - {switch: l2, nodes: n3}
