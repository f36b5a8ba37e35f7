//! Builds Lua 5.1 from its unchanged source, with a header of ours in front.

fn main() {
    println!("cargo:rerun-if-changed=src/script/lua/tuning.h");
    let flags = std::env::var("CFLAGS").unwrap_or_default();
    let flags = format!("{flags} -Isrc/script/lua -DLUA_USER_H=<tuning.h>");
    // SAFETY: there is no other thread. The builder has no other way to take flags.
    unsafe { std::env::set_var("CFLAGS", flags) };
    lua_src::Build::new().build(lua_src::Lua51).print_cargo_metadata();
}
