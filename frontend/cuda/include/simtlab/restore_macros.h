#pragma pop_macro("A")
#pragma pop_macro("B")
#pragma pop_macro("T")
#pragma pop_macro("Size")
