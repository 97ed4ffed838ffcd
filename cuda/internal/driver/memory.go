package driver

import (
	"reflect"
	"runtime"
	"unsafe"
)

// Pointer is the address of a T on the device.
type Pointer[T any] uint64

// Target returns the type that is pointed to.
func (Pointer[T]) Target() reflect.Type { return reflect.TypeFor[T]() }

// Add returns the address of the nth T from p.
func (p Pointer[T]) Add(n int) Pointer[T] { return p + Pointer[T](bytesOf[T](n)) }

func bytesOf[T any](count int) int {
	var one T
	return count * int(unsafe.Sizeof(one))
}

// Buffer is memory on the device, which is freed at the latest when the buffer is collected. The zero value is empty.
type Buffer[T any] struct {
	Pointer[T]
	Len     int
	cleanup runtime.Cleanup
}

// Reserve returns room for count values, and grows the buffer if it must. Growing loses the contents.
func (b *Buffer[T]) Reserve(q *Queue, count int) Pointer[T] {
	if count <= b.Len || q.Failed() {
		return b.Pointer
	}
	// What has grown once will grow again, and allocating is slow.
	count = max(count, b.Len+b.Len/2)
	b.Free(q)
	c := q.context
	var address uint64
	if q.call("allocating", func() result { return c.allocate(&address, bytesOf[T](count)) }); !q.Failed() {
		b.Pointer, b.Len = Pointer[T](address), count
		b.cleanup = runtime.AddCleanup(b, func(address uint64) { _ = c.Do(func(q *Queue) { q.release(address) }) }, address)
	}
	return b.Pointer
}

// Free empties the buffer, even after an error.
func (b *Buffer[T]) Free(q *Queue) {
	if b.Len > 0 {
		b.cleanup.Stop()
		q.release(uint64(b.Pointer))
		*b = Buffer[T]{}
	}
}

// release frees memory once no kernel can be using it. That fails only in a lost context, which the next call reports.
func (q *Queue) release(address uint64) {
	q.context.synchronize()
	q.context.free(address)
}

// Zeroed is Reserve, with the room cleared.
func (b *Buffer[T]) Zeroed(q *Queue, count int) Pointer[T] {
	p := b.Reserve(q, count)
	q.transfer("clearing", count, func() result { return q.context.setBytes(uint64(p), 0, bytesOf[T](count)) })
	return p
}

// Set is Reserve, with the room filled from values.
func (b *Buffer[T]) Set(q *Queue, values []T) Pointer[T] {
	b.Reserve(q, len(values)).Upload(q, values)
	return b.Pointer
}

// Upload copies values to p.
func (p Pointer[T]) Upload(q *Queue, values []T) {
	q.transfer("uploading", len(values), func() result {
		return q.context.upload(uint64(p), unsafe.Pointer(&values[0]), bytesOf[T](len(values)))
	})
}

// Download fills values from p, once all earlier work is done.
func (p Pointer[T]) Download(q *Queue, values []T) {
	q.transfer("downloading", len(values), func() result {
		return q.context.download(unsafe.Pointer(&values[0]), uint64(p), bytesOf[T](len(values)))
	})
}

// CopyFrom copies count values to p from elsewhere on the device.
func (p Pointer[T]) CopyFrom(q *Queue, from Pointer[T], count int) {
	q.transfer("copying", count, func() result { return q.context.copyWithinDevice(uint64(p), uint64(from), bytesOf[T](count)) })
}

func (q *Queue) transfer(doing string, count int, function func() result) {
	if count > 0 {
		q.call(doing, function)
	}
}
