package std

import (
	"math"
	"regexp"
	"strconv"
)

#Environment: {
	// What each type costs here, by type: one number for any entry and month, or the numbers that its #monthlyPrice reads.
	rates: [string]: _
	// What the rates are in, such as EUR. It is only shown.
	currency: *"" | =~"^[A-Za-z]{1,16}$"
}

#Type: {
	// The environment's rates for this type. Declare `#rates: _` in a type to use them.
	#rates: _

	// What an entry costs each month. It is unknown if it needs a rate that is not there, or a wired parameter.
	#monthlyPrice: _
}

// The built-in types' formulas. The rates are the platform's to give.

types: postgres: {
	#params: _
	#rates:  _
	let zones = [if #params.multiAZ {"multiAZ"}, "singleAZ"][0]
	#monthlyPrice: #rates[zones].size[#params.size] + #rates[zones].storageGiB*#params.storage
}

types: redis: {
	#params:       _
	#rates:        _
	#monthlyPrice: #rates.size[#params.size]
}

types: volume: {
	#params: _
	#rates:  _
	let size = regexp.FindSubmatch("^\\+?([0-9.]+(?:[eE][-+]?[0-9]+)?)([a-zA-Z]*)$", #params.size)
	let class = [if #params.storageClass != _|_ {#params.storageClass}, "default"][0]
	#monthlyPrice: #rates.storageGiB[class] * strconv.ParseFloat(size[1], 64) * _bytesIn[size[2]] / _bytesIn.Gi
}

types: random: #monthlyPrice: 0

_bytesIn: {
	"": 1
	for i, unit in ["k", "M", "G", "T", "P", "E"] {(unit): math.Pow(1000, i+1)}
	for i, unit in ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"] {(unit): math.Pow(1024, i+1)}
}
