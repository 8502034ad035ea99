package wire

// Address is a TCP address. IP has 4 or 16 bytes.
type Address struct {
	IP   []byte
	Port int
}

func (m *Address) fields(c *codec) {
	text(c, &m.IP)
	number(c, &m.Port)
}

// Send is bytes for the connection that a KindDial made.
type Send struct {
	Connection int
	Data       []byte
}

func (m *Send) fields(c *codec) {
	number(c, &m.Connection)
	text(c, &m.Data)
}
