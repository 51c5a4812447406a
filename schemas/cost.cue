package std

import (
	"math"
	"regexp"
	"strconv"
)

#Environment: {
	// What each type costs each month: one number for any entry, or the numbers that the type's `#monthlyPrice` reads. Use
	// one number for what is billed by use, such as a bucket, and 0 for what is free.
	//
	// The built-in types read these:
	//
	// - `postgres` costs `size.<size>`, plus `storageGiB` for each GiB of `storage`. Both stand under `singleAZ` or
	//   `multiAZ`.
	// - `redis` costs `size.<size>`.
	// - `volume` costs `storageGiB.<class>` for each GiB. Without a `storageClass`, the class is `default`.
	// - `random` costs 0, and so does an entry of an empty type that has no price.
	//
	// A `ref` is paid for by its owner. An entry that is removed and retained leaves the claim's total, but `purlin diff`
	// shows no saving, because what it made stays.
	rates: [string]: _
	// What the rates are in, such as EUR. It is only shown.
	currency: *"" | =~"^[A-Za-z]{1,16}$"
}

#Type: {
	// The environment's rates for this type. Declare `#rates: _` in a type to use them.
	#rates: _

	// What an entry costs each month. The formula may read `#rates`, `#params`, `#env` and `#node`. The price is unknown if
	// it needs a missing rate or a wired parameter, or if it gives a negative number or none.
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
