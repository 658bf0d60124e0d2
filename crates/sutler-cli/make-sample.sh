#!/usr/bin/env bash
# Draws and synthesises the images and sounds in sample/. Needs ImageMagick and ffmpeg.
set -euo pipefail
cd "$(dirname "$0")/sample/images"

convert -size 256x256 xc:none \
  -fill '#ff9f1c' -draw 'polygon 108,200 148,200 128,252' \
  -fill '#3a6ea5' -draw 'polygon 128,90 236,206 128,180 20,206' \
  -fill '#e8eef5' -draw 'ellipse 128,116 34,104 0,360' \
  -fill '#12263a' -draw 'ellipse 128,84 16,30 0,360' \
  -resize 64x64 -depth 8 -strip PNG32:ship.png
convert -size 128x128 xc:none -fill '#c98a00' -draw 'circle 64,64 64,4' -fill '#ffd23f' -draw 'circle 64,64 64,18' \
  -resize 32x32 -depth 8 -strip -define webp:lossless=true coin.webp
convert -size 64x64 xc:'#c8b8a6' -fill '#9c4a2f' \
  -draw 'rectangle 1,1 62,30 rectangle 0,33 30,62 rectangle 33,33 63,62' -depth 8 -compress RLE -strip brick.tga
convert -size 640x360 gradient:'#0b1d3a'-'#f28f5c' -fill '#fff4d6' -draw 'circle 480,110 480,80' \
  -fill '#141b2d' -draw 'polygon 0,360 0,290 140,210 270,300 400,240 640,320 640,360' -quality 80 -strip sky.jpg

cd ../sounds
ffmpeg -y -v error -f lavfi \
  -i "aevalsrc='0.3*(sin(2*PI*659.26*t)*exp(-4*t)*min(1,200*t)+gte(t,0.16)*sin(2*PI*830.61*(t-0.16))*exp(-4*(t-0.16))+gte(t,0.32)*sin(2*PI*987.77*(t-0.32))*exp(-4*(t-0.32))+gte(t,0.48)*sin(2*PI*1318.51*(t-0.48))*exp(-3.5*(t-0.48)))':s=44100:d=1.8" -af afade=t=out:st=1.5:d=0.3 \
  -c:a libvorbis -q:a 3 -fflags +bitexact -flags:a +bitexact chime.ogg
ffmpeg -y -v error -f lavfi \
  -i "aevalsrc='0.6*tanh(2*sin(2*PI*(180*t+200*(1-exp(-9*t)))))*min(1,300*t)*pow(1-t/0.3,2)':s=22050:d=0.3" \
  -c:a pcm_s16le -fflags +bitexact -flags:a +bitexact laser.wav
