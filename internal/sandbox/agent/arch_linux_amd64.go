package agent

const sysSetns, sysSeccomp, sysRenameat2, sysStatx = 308, 317, 316, 332
