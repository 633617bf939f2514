// A program's own macros, such as -DT=16, must not change the templates between here and restore_macros.h.
#pragma push_macro("A")
#pragma push_macro("B")
#pragma push_macro("T")
#pragma push_macro("Size")
#undef A
#undef B
#undef T
#undef Size
