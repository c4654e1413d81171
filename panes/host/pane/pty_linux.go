package pane

import "golang.org/x/sys/unix"

const getTermios, setTermios = unix.TCGETS, unix.TCSETS

// trickle is less than a pty holds, so a nap that gathers less held up no writer.
const trickle = 12 << 10
