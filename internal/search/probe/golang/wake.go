//go:build ignore

// This file is added to the package of a statement that is to wake a dormant attack.
package probe

import (
	pgreflect "reflect"
	pgstrings "strings"
)

func pgprobeWake[T any](value T) T {
	pgprobeWakeIn(pgreflect.ValueOf(&value).Elem(), 0)
	return value
}

// pgprobeWakeIn sets a variable to a woken copy, and reports whether it had to. What others share stays as it is.
func pgprobeWakeIn(v pgreflect.Value, depth int) (woke bool) {
	if depth > 10 || !v.CanSet() || v.IsZero() {
		return false
	}
	woken := func(inner pgreflect.Value) pgreflect.Value {
		own := pgreflect.New(inner.Type()).Elem()
		own.Set(inner)
		woke = pgprobeWakeIn(own, depth+1) || woke
		return own
	}
	result := v
	switch v.Kind() {
	case pgreflect.String:
		result = pgreflect.ValueOf(pgstrings.ReplaceAll(v.String(), "pgzzz", "alert"))
		woke = result.String() != v.String()
	case pgreflect.Interface:
		result = woken(v.Elem())
	case pgreflect.Pointer:
		result = woken(v.Elem()).Addr()
	case pgreflect.Struct:
		for i := 0; i < v.NumField(); i++ {
			woke = pgprobeWakeIn(v.Field(i), depth+1) || woke
		}
	case pgreflect.Map:
		result = pgreflect.MakeMap(v.Type())
		for _, key := range v.MapKeys() {
			result.SetMapIndex(key, woken(v.MapIndex(key)))
		}
	case pgreflect.Slice:
		if v.Type().Elem() == pgreflect.TypeOf(byte(0)) {
			result = woken(pgreflect.ValueOf(string(v.Bytes())))
			break
		}
		result = pgreflect.MakeSlice(v.Type(), v.Len(), v.Len())
		for i := 0; i < v.Len(); i++ {
			result.Index(i).Set(woken(v.Index(i)))
		}
	}
	if woke {
		v.Set(result.Convert(v.Type()))
	}
	return woke
}
