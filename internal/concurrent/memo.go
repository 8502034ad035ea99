package concurrent

import "sync"

// Memo computes each key's value once, however many goroutines ask. Its zero value is ready.
type Memo[K comparable, V any] struct {
	mutex   sync.Mutex
	entries map[K]func() (V, error)
}

// Get returns the value for a key, or the error that computing it gave.
func (m *Memo[K, V]) Get(key K, compute func() (V, error)) (V, error) {
	m.mutex.Lock()
	entry, known := m.entries[key]
	if !known {
		if m.entries == nil {
			m.entries = map[K]func() (V, error){}
		}
		entry = sync.OnceValues(compute)
		m.entries[key] = entry
	}
	m.mutex.Unlock()
	return entry()
}

// Drain forgets every value, and returns those that were computed without error.
func (m *Memo[K, V]) Drain() []V {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	var values []V
	for _, entry := range m.entries {
		if value, err := entry(); err == nil {
			values = append(values, value)
		}
	}
	m.entries = nil
	return values
}
