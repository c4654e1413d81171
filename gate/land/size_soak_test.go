//go:build soak

package land

const randomSequences = 2000
