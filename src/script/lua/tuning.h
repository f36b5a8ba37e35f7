/* Every file of Lua includes this, as LUA_USER_H. */

/* The C library's conversions are slow for whole numbers. c_number.rs has these. */
double zsetd_read_number(const char *text, char **end);
void zsetd_write_number(char *text, double number);
#undef lua_str2number
#undef lua_number2str
#define lua_str2number zsetd_read_number
#define lua_number2str zsetd_write_number

/* Lua hashes only every `step`th byte of a long string, so similar ones all collide, and a list of
   them takes quadratic time. This sets `step` to 1 as that loop starts. The file's other loops set
   a dummy. */
#ifdef lstring_c
static _Thread_local size_t step;
#define for(...) for (step = 1, __VA_ARGS__)
#endif
