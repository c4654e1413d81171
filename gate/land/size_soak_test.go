//go:build soak

package land

const randomSequences = 2000

// badPlaces are the places in a batch of twenty at which the bad worker is tried.
var badPlaces = []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19}
