package graph

// A Random describes one generated value.
type Random struct {
	Length   int    `json:"length"`
	Alphabet string `json:"alphabet"`
}

const alphanumeric = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"

var alphabets = map[string]string{"Alphanumeric": alphanumeric, "Hex": "0123456789abcdef", "Base64": alphanumeric + "+/"}

// Characters returns those that the value is drawn from. There are none in an unknown alphabet.
func (r Random) Characters() string { return alphabets[r.Alphabet] }
