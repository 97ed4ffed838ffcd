// Package randomvalue fills structs with seeded random values, for tests.
package randomvalue

import (
	"math/rand/v2"
	"reflect"
)

// Fill sets every field under the pointer target. Slices get up to three elements, or stay nil.
func Fill(target any, seed uint64) {
	fill(reflect.ValueOf(target).Elem(), rand.New(rand.NewPCG(seed, 0)))
}

func fill(v reflect.Value, random *rand.Rand) {
	switch kind := v.Kind(); {
	case kind == reflect.Struct:
		for i := range v.NumField() {
			fill(v.Field(i), random)
		}
	case kind == reflect.Slice || kind == reflect.Array:
		if length := random.IntN(4); kind == reflect.Slice && length > 0 {
			v.Set(reflect.MakeSlice(v.Type(), length, length))
		}
		for i := range v.Len() {
			fill(v.Index(i), random)
		}
	case kind == reflect.String:
		v.SetString(string([]rune("aé/b c→d")[:random.IntN(9)]))
	case kind == reflect.Bool:
		v.SetBool(random.IntN(2) == 1)
	case v.CanFloat():
		v.SetFloat(random.NormFloat64())
	case v.CanInt():
		v.SetInt(int64(random.Uint64()))
	default:
		v.SetUint(random.Uint64())
	}
}
