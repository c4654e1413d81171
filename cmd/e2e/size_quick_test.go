//go:build !exhaustive && !soak

package e2e_test

const size = sizeQuick
