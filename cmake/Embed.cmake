# rafter_embed(VARIABLE SYMBOL FOLDER) sets VARIABLE to a generated C file that defines SYMBOL, a
# list of the folder's files (see base/embedded.h).
function(rafter_embed variable symbol folder)
  set(folder ${PROJECT_SOURCE_DIR}/${folder})
  file(GLOB_RECURSE names CONFIGURE_DEPENDS RELATIVE ${folder} ${folder}/*)
  set(entries "")
  foreach(name IN LISTS names)
    string(APPEND entries "    {\"${name}\", (const char *)(const unsigned char[]){\n"
      "#embed \"${folder}/${name}\" suffix(,)\n    0}},\n")
  endforeach()
  file(CONFIGURE OUTPUT ${symbol}.c @ONLY CONTENT
    "#include \"base/embedded.h\"\n\nconst rf_embedded_file @symbol@[] = {\n@entries@    {},\n};\n")
  set(${variable} ${CMAKE_CURRENT_BINARY_DIR}/${symbol}.c PARENT_SCOPE)
endfunction()
