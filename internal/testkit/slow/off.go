//go:build !(slow || exhaustive || soak || tools || machines || agents)

package slow

const wanted = false
