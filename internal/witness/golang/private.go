//go:build ignore

package proofgatewitness

import (
	"reflect"
	"unsafe"
)

const mostCopied = 1 << 16

// private gives a value whose target or content may be read. Under the race detector that is a copy, made unseen:
// the witness holds none of the program's locks, and its own read must never be reported as the program's race.
func private(value reflect.Value) reflect.Value {
	if !Racing {
		return value
	}
	switch value.Kind() {
	case reflect.String:
		data := make([]byte, min(value.Len(), mostCopied))
		copyUnseen(unsafe.Pointer(unsafe.SliceData(data)), unsafe.Pointer(unsafe.StringData(value.String())), uintptr(len(data)))
		return reflect.ValueOf(string(data))
	case reflect.Pointer:
		if target := value.Type().Elem(); !value.IsNil() && target.Size() <= mostCopied {
			copied := reflect.New(target)
			copyUnseen(copied.UnsafePointer(), value.UnsafePointer(), target.Size())
			return copied
		}
	case reflect.Slice:
		size := value.Type().Elem().Size()
		length := min(value.Len(), mostCopied/max(1, int(size)))
		copied := reflect.MakeSlice(value.Type(), length, length)
		copyUnseen(copied.UnsafePointer(), value.UnsafePointer(), size*uintptr(length))
		return copied
	case reflect.Interface:
		// Any other kind of value lies elsewhere, at an address that reflect does not give.
		if value.Elem().Kind() == reflect.Pointer {
			return value
		}
	case reflect.Map:
	default:
		return value
	}
	return reflect.Value{}
}

// copyUnseen goes word by word, so that it never takes half of a pointer.
//
//go:norace
//go:nocheckptr
func copyUnseen(to, from unsafe.Pointer, size uintptr) {
	const word = unsafe.Sizeof(size)
	done := uintptr(0)
	for ; done+word <= size; done += word {
		*(*uintptr)(unsafe.Add(to, done)) = *(*uintptr)(unsafe.Add(from, done))
	}
	for ; done < size; done++ {
		*(*byte)(unsafe.Add(to, done)) = *(*byte)(unsafe.Add(from, done))
	}
}
