//go:build exhaustive && !soak

package land

const randomSequences = 100
