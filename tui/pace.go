package tui

import (
	"syscall"
	"time"
)

const (
	typingFrame  = 8 * time.Millisecond
	fastestFrame = 33 * time.Millisecond
	slowestFrame = 200 * time.Millisecond
	// frameShare is the part of a core that drawing tiles should keep within.
	frameShare = 0.017
)

// frameRate spaces frames by what they cost this process. Their hosts pay about
// as much again.
type frameRate struct {
	cpu  time.Duration // the process's, at the last frame
	cost time.Duration // a running mean
}

func (r *frameRate) pause(typing bool) time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	cpu := time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	// Other work may have been done since the last frame; the cap limits its say.
	r.cost += (min(cpu-r.cpu, 10*time.Millisecond) - r.cost) / 8
	r.cpu = cpu
	if typing {
		return typingFrame
	}
	return min(max(time.Duration(float64(r.cost)/frameShare), fastestFrame), slowestFrame)
}
