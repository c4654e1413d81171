//go:build exhaustive && !soak

package land

const randomSequences = 100

// badPlaces are the places in a batch of twenty at which the bad worker is tried.
var badPlaces = []int{0, 1, 9, 10, 18, 19}
