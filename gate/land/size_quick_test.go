//go:build !soak && !exhaustive

package land

const randomSequences = 10
