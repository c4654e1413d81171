//go:build !soak && !exhaustive

package land

const randomSequences = 10

// badPlaces are the places in a batch of twenty at which the bad worker is tried.
var badPlaces = []int{13}
