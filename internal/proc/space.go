package proc

import (
	"crypto/sha256"
	"fmt"
	"os"
)

// Space is the same for two processes only if each can tell whether the other is Alive. It is empty if that is not known.
func Space() string {
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	if len(boot) == 0 || namespace == "" {
		return ""
	}
	return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Append(boot, namespace, os.Getuid())))
}
